"""The Cluster node and its k-means."""

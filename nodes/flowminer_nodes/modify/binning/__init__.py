"""The Binning node, and the search for cuts that tell most about a target."""

"""What the rule learners share, and their algorithms."""

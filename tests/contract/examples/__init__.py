"""How the contract suite sets up a node whose defaults are not enough.

A module named after the node's type may define any of:

VARIANTS  a list of settings to try (default: none given)
TARGETS   the targets it accepts, among buy, grade and spend (default: all three)
add       add(flow, folder, settings), which adds the node as `subject` to a flow that has `data` and `split`
"""

"""A first reading of a utility's files, for `pipefail init` to write down."""

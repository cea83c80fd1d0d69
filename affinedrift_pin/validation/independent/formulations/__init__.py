"""The ways of solving an independently read model."""

"""The stages of an analysis. Each gives its own tables, part of the summary, and panels."""

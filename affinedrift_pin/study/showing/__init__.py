"""From what the stages found to the summary and the page's data."""

"""Results as a page or a spreadsheet."""

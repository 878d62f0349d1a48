"""The sentences that describe results, and the HTML report."""

"""Results on their way out: charts, tables, reports and score code."""

"""The one expression language: users' formulas and fitted steps are the same trees."""

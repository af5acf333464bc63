"""Forecasting one series through time."""

"""Checks of pysurvstat against R. docs/validation.md says how to run and extend them."""

"""A formula and a table become arrays, plus the recipe that does it again for new rows."""

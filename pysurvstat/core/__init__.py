"""Parts that every model stands on. Nothing here knows a formula or a model."""

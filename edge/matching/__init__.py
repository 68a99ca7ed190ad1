"""Who a face belongs to, within one band or across the two."""

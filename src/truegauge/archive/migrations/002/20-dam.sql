-- A row with twin set says that the point is its witness in other units.
ALTER TABLE dam_witnesses ADD COLUMN twin BOOLEAN DEFAULT false;

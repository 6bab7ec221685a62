"""The first step: set aside the reports that hold no usable time or position."""

"""The splicing analysis: its pipeline, tables, figures and exports."""

"""The build track: a learner writes an engine and its translators, stage by stage."""

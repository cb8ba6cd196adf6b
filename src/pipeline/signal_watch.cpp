// Joins the detector to a pipeline.

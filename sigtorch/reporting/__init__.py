"""Results to tables, figures, TensorBoard, score files and the HTML report."""

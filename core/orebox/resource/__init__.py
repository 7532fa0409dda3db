"""What is delivered from block models: classes, tonnes and metal, and exports."""

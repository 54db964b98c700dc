"""Ship noise from physics: machinery lines, cavitation, the sea, and a labelled fleet."""

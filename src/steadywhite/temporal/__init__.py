"""Light over time: cuts, the change between frames, and the track that joins them to estimates."""

"""What the worker does for the window's panels. `views` holds the plain data that passes between them."""

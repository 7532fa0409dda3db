"""The view's Qt parts. Each reads the `SceneModel`, and tells it what the user chose."""

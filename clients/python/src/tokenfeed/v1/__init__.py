"""The API's messages. The build generates this package's modules from proto/."""

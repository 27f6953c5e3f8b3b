"""Small tools that know nothing of models: progress, writing files, processes and compiling."""

// Python puts the frame to show in the slider's first tag, or null to stay in place.
cb_obj.value = cb_obj.tags[0] ?? cb_obj.value

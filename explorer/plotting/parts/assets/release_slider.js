send(Math.round(cb_obj.value_throttled))

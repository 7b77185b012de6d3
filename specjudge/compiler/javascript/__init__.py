"""The structure of JavaScript: bindings, calls and control flow. V8 works out the values."""

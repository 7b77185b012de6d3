def pytest_configure(config):
    # One file for each worker, so that the two tools go through the table side by side.
    if config.getoption("dist") == "load":
        config.option.dist = "loadfile"

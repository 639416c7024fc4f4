"""The shipped policies, a file for each variant that has one."""

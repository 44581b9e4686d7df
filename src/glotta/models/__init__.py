"""The models at inference, and the file that holds one."""

def compile_specs(s): return [], []

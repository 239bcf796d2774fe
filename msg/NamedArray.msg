string name
uint32[] shape
float32[] data          # Row by row.

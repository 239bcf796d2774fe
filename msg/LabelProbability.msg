string label
float32 probability

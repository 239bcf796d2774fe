uint32 id
string name
float32 probability

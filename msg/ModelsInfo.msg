# Latched by `models_node` once its models are loaded. They can be used while that topic has a publisher.

string model_id    # A hash of the weights. Only embeddings of one id can be compared.
string runtime     # What they run on, in words.
uint32 name_count  # How many names `suggest` chooses from.

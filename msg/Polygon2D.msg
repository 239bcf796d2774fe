# A closed polygon in a picture. Corner i is the pixel (u[i], v[i]).

uint32[] u
uint32[] v

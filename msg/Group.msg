# A kind of thing, such as "drink".

string name
string[] members   # Labels, taught or not, and other groups.

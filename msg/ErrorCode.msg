# The values of `error_code` in every reply.

string NONE=""                        # The request succeeded.
string NO_OBJECT="NO_OBJECT"          # Frames arrive, but the object is not in sight.
string AMBIGUOUS="AMBIGUOUS"          # Several objects could be meant.
string UNKNOWN_ID="UNKNOWN_ID"        # There is no such object, view or context.
string UNKNOWN_LABEL="UNKNOWN_LABEL"  # The label was never taught.
string STALE_INPUT="STALE_INPUT"      # No frame is fresh enough.
string INACTIVE="INACTIVE"            # The node is not in the active state.
string STORAGE="STORAGE"              # The memory could not be read or written. Nothing changed.
string INVALID="INVALID"              # The request makes no sense as it stands.
string LIMIT="LIMIT"                  # The request goes past a stated limit.
string INTERNAL="INTERNAL"            # A bug in the node. Its log has the traceback.

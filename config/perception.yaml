# Every parameter with its default. Copy this file, and remove the `#` from the lines that you change.
/**:
  ros__parameters:
    # Folder of the memory. Empty: `teachable_perception/<namespace>` under `$ROS_HOME`.
    # memory_dir: ""

    # Configure and activate without a lifecycle manager.
    autostart: true

    # False freezes the words, the contexts and the self-taught views.
    # learning: true

    # Read `points`, or `depth/image`, `color/image` and `depth/camera_info`. One of `cloud`, `images`.
    # input: "cloud"

    # Of this `views_node`'s camera, where there are several.
    # camera_name: ""

    # Its own number, up to 7. Above 0, its own topics and `pick` begin with `camera_name`.
    # camera_number: 0

    # TF frame whose z axis is up. Empty: work that out from the scene.
    # base_frame: ""

    # TF frame of the poses. Empty: the camera's.
    # output_frame: ""

    # TF frame of the camera, for a cloud that is given in another frame.
    # sensor_frame: ""

    # Metres to a unit of depth, such as 0.0001. 0: millimetres for integers, else metres.
    # depth_scale: 0.0

    # Address that the console listens on. On any but loopback, it serves HTTPS.
    # console_host: "127.0.0.1"

    # Port of the console. 0: any free one.
    # console_port: 8642

    # Use the pretrained models. The nodes need `models_node` for that, and report its absence.
    # models: false

    # Folder that `teachable models download --to` has filled. Empty: the Hugging Face hub.
    # models_dir: ""

    # Text file of the names that `suggest` chooses from, one a line. Empty: 580 household things.
    # models_names: ""

    # After this long without an answer from `models_node`, `pick` does without it and `search` fails.
    # models_timeout_s: 5.0

    # Nothing is in sight once no frame has come for this long.
    # input_timeout_s: 3.0

    # `correct` takes the `view_id` of an `ask` for this long.
    # correct_timeout_s: 60.0

    # A frame waits this long for its pose in `output_frame`.
    # transform_timeout_s: 0.3

    # Things nearer than this are ignored, such as a gripper, in metres.
    # views.min_range: 0.1

    # Objects farther from the camera than this are ignored, in metres.
    # views.max_range: 2.5

    # Things whose longest side is shorter than this are ignored, in metres.
    # views.min_size: 0.025

    # Things with a side longer than this are furniture, in metres.
    # views.max_size: 0.55

    # A thing held up counts within this distance, in metres; 0 is off.
    # views.hold_range: 1.5

    # Ours, or that of Oliveira et al. behind a duplicate filter and a release gate. One of `default`, `paper`.
    # objects.method: "default"

    # Most visual words that the codebook keeps, over all cues.
    # objects.max_words: 224

    # An object is known from this probability, 0 to 1, of being a taught one.
    # objects.known_threshold: 0.5

    # Our deep Boltzmann machine, the same with one hidden layer, or a machine of Doğan et al. One of `default`, `flat`, `dibm`, `irbm`, `stacked_irbm`.
    # contexts.method: "default"

    # Objects seen within this many seconds make one scene.
    # contexts.window_s: 1.5

    # A scene has settled when nothing has joined it for this many seconds.
    # contexts.settle_s: 1.0

    # Most distinct scenes that the default method keeps for replay.
    # contexts.remembered_scenes: 2048

    # Scenes after which stacked_irbm takes its top layer as finished.
    # contexts.scenes_per_layer: 500

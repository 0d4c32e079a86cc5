# The game-like scene in Godot 3; scenes/horde.py describes it.
# It runs in a project that holds the imported art, with --fixed-fps 60, which makes each frame one physics step.
# Nothing is left out, but Godot lights an object by at most 8 lamps, and its two clips do not keep in step.
# The flames are CPUParticles, because Particles aborts under GALLIUM_NOOP.
extends SceneTree

const LEVEL = 2  # The collision bit of the floor, walls and pillars.

class Knight extends KinematicBody:
	const SPARE = ["1H_Sword_Offhand", "2H_Sword", "Badge_Shield", "Rectangle_Shield", "Spike_Shield"]
	var number
	var radius
	var phase
	var heading
	var now = 0.0
	var speed = 0.0
	var health = 1.0
	var animator = AnimationTree.new()
	var bar = MeshInstance.new()

	func _ready():
		radius = clamp(Vector2(translation.x, translation.z).length(), 5, 17)
		phase = atan2(translation.x, translation.z)
		heading = Vector3(translation.z, 0, -translation.x).normalized()
		var model = load("res://Knight.glb").instance()
		add_child(model)
		for spare in SPARE:
			model.find_node(spare).hide()
		var player = model.get_node("AnimationPlayer")
		var graph = AnimationNodeBlendTree.new()
		graph.add_node("run", AnimationNodeBlend2.new())
		graph.connect_node("output", 0, "run")
		for input in 2:
			var clip = AnimationNodeAnimation.new()
			clip.animation = ["Walking_A", "Running_A"][input]
			player.get_animation(clip.animation).loop = true
			graph.add_node(clip.animation, clip)
			graph.connect_node("run", input, clip.animation)
		animator.tree_root = graph
		animator.anim_player = player.get_path()
		add_child(animator)
		animator.active = true
		bar.translation.y = 2.8
		bar.cast_shadow = GeometryInstance.SHADOW_CASTING_SETTING_OFF
		add_child(bar)

	func _physics_process(delta):
		now += delta
		var angle = phase + 3 * (now + 1) / radius
		var to_goal = Vector3(radius * sin(angle) - translation.x, 0, radius * cos(angle) - translation.z)
		heading = (heading + to_goal.normalized() * 8 * delta).normalized()
		rotation.y = atan2(heading.x, heading.z)
		var run = 0.5 + 0.5 * sin(2 * now + number)
		speed = 1.5 + 3 * run
		move_and_slide(heading * speed + Vector3.DOWN * 2, Vector3.UP)
		animator["parameters/run/blend_amount"] = run
		health = 0.6 + 0.4 * sin(now + number)
		bar.scale.x = health

class Follow extends Camera:
	var hero

	func _physics_process(_delta):
		var head = hero.translation + Vector3.UP * 2
		var back = (Vector3.UP * 0.3 - hero.heading).normalized()
		var hit = get_world().direct_space_state.intersect_ray(head, head + back * 8, [], LEVEL)
		look_at_from_position(hit.position - back * 0.2 if hit else head + back * 8, head, Vector3.UP)

class Hud extends CanvasLayer:
	const NAMES = ["Time", "Score", "Health", "Speed", "X"]
	var hero

	func _ready():
		for row in 5:
			var label = Label.new()
			label.rect_position = Vector2(4, 4 + 14 * row)
			add_child(label)

	func _process(_delta):
		var values = [hero.now, hero.now * 250, hero.health * 100, hero.speed, hero.translation.x]
		for row in 5:
			get_child(row).text = "%s %.3f" % [NAMES[row], values[row]]

var n = int(OS.get_cmdline_args()[-1])
var stopwatch = preload("stopwatch.gd").new(30, false)

func place(node, position, yaw = 0):
	node.transform = Transform().rotated(Vector3.UP, yaw) * Transform(Basis(), position)
	root.add_child(node)
	return node

func piece(name, position, yaw = 0):
	return place(load("res://%s.glb" % name).instance(), position, yaw)

func box(size):
	var collider = CollisionShape.new()
	collider.shape = BoxShape.new()
	collider.shape.extents = size / 2
	collider.translation.y = size.y / 2
	var body = StaticBody.new()
	body.collision_layer = LEVEL
	body.add_child(collider)
	return body

func quad(size, color, billboard):
	var mesh = QuadMesh.new()
	mesh.size = size
	mesh.material = SpatialMaterial.new()
	mesh.material.flags_unshaded = true
	mesh.material.albedo_color = color
	mesh.material.params_billboard_mode = billboard
	mesh.material.params_billboard_keep_scale = true
	return mesh

func make_flame():
	var flame = CPUParticles.new()
	flame.mesh = quad(Vector2(0.25, 0.25), Color(1, 0.5, 0.1), SpatialMaterial.BILLBOARD_PARTICLES)
	flame.mesh.material.params_blend_mode = SpatialMaterial.BLEND_MODE_ADD
	flame.mesh.material.vertex_color_use_as_albedo = true
	flame.cast_shadow = GeometryInstance.SHADOW_CASTING_SETTING_OFF
	flame.amount = 12  # Alive at once: 24 a second.
	flame.lifetime = 0.5
	flame.direction = Vector3.UP
	flame.spread = 10
	flame.initial_velocity = 1.2
	flame.gravity = Vector3.ZERO
	flame.color_ramp = Gradient.new()
	flame.color_ramp.colors = [Color(1, 1, 1, 1), Color(1, 1, 1, 0)]
	return flame

func build_hall():
	place(box(Vector3(40, 1, 40)), Vector3.DOWN)
	for x in range(-18, 19, 4):
		for z in range(-18, 19, 4):
			piece("floor_tile_large", Vector3(x, 0, z))
	for x in range(-12, 13, 8):
		for z in range(-12, 13, 8):
			piece("pillar", Vector3(x, 0, z)).add_child(box(Vector3(1.5, 4, 1.5)))
	for side in 4:
		var yaw = side * PI / 2
		for x in range(-18, 19, 4):
			piece("wall", Vector3(x, 0, -20), yaw).add_child(box(Vector3(4, 4, 1)))
		for x in range(-15, 16, 6):
			piece("torch_mounted", Vector3(x, 2.2, -19.5), yaw)
			var light = place(OmniLight.new(), Vector3(x, 3.1, -19), yaw)
			light.light_color = Color(1, 0.7, 0.4)
			light.omni_range = 10
			light.shadow_enabled = x in [-9, 9]
			light.add_child(make_flame())

func spawn_knight(number, bar):
	var collider = CollisionShape.new()
	collider.shape = CapsuleShape.new()
	collider.shape.radius = 0.4
	collider.shape.height = 1.2
	collider.translation.y = 1
	collider.rotation.x = PI / 2
	var knight = Knight.new()
	knight.number = number
	knight.bar.mesh = bar
	knight.collision_mask |= LEVEL
	knight.add_child(collider)
	var spot = (number * 229 + 181) % 370  # Scattered over a grid that misses the pillars.
	return place(knight, Vector3(4 * (spot % 10) - 18, 0.05, spot / 10 - 18))

func _initialize():
	OS.vsync_enabled = false
	build_hall()
	var bar = quad(Vector2(1.2, 0.15), Color(0.2, 0.9, 0.2), SpatialMaterial.BILLBOARD_ENABLED)
	var hero = spawn_knight(0, bar)
	for number in range(1, n):
		spawn_knight(number, bar)
	var camera = Follow.new()
	camera.fov = 60
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.ambient_light_color = Color(0.5, 0.5, 0.5)
	for node in [camera, Hud.new()]:
		node.hero = hero
		root.add_child(node)

func _idle(_delta):
	stopwatch.tick(self)

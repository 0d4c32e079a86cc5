# Godot 3: static, flyby, spin and churn, with a node for each cube.
extends SceneTree

class Spinner extends MeshInstance:
	func _process(delta):
		rotate_y(PI / 2 * delta)

var scene_name = OS.get_cmdline_args()[-2]
var n = int(OS.get_cmdline_args()[-1])
var side = int(ceil(sqrt(n)))
var alive = []
var next_id = 0
var frame = 0
var mesh = CubeMesh.new()
var world = Spatial.new()
var camera = Camera.new()
var stopwatch = preload("stopwatch.gd").new(10, true)

func slot(i):
	return Vector3(i % side - (side - 1) / 2.0, i / side - (side - 1) / 2.0, 0) * 1.5

func spawn():
	var i = next_id % n
	var cube = Spinner.new() if scene_name == "spin" else MeshInstance.new()
	cube.mesh = mesh
	cube.translation = slot(i)
	world.add_child(cube)
	alive[i] = cube
	next_id += 1

func build():
	for _i in n:
		spawn()

func update(_delta):
	if scene_name == "churn":
		for _i in 200:
			alive[next_id % n].queue_free()
			spawn()

func _initialize():
	OS.vsync_enabled = false
	mesh.size = Vector3.ONE
	root.add_child(world)
	camera.fov = 60
	camera.far = 1000
	camera.translation.z = side * 1.5 + 2
	world.add_child(camera)
	var sun = DirectionalLight.new()
	sun.rotation_degrees = Vector3(-35, -25, 0)
	world.add_child(sun)
	alive.resize(n)
	build()

func _idle(delta):
	stopwatch.tick(self)
	frame += 1
	if scene_name == "flyby":
		var seconds = (70 - abs(frame % 140 - 70)) / 60.0
		camera.rotation_degrees = Vector3(4 + 8 * seconds, 0, 5 * sin(seconds))
	update(delta)

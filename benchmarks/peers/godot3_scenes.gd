# Godot 3: static, spin and churn.
extends SceneTree

class Spinner extends MeshInstance:
	func _process(delta):
		rotate_y(PI / 2 * delta)

var scene_name
var n
var side
var alive = []
var next_id = 0
var mesh = CubeMesh.new()
var world = Spatial.new()
var times = []
var last = 0

func spawn():
	var i = next_id % n
	var cube = Spinner.new() if scene_name == "spin" else MeshInstance.new()
	cube.mesh = mesh
	cube.translation = Vector3(i % side - (side - 1) / 2.0, i / side - (side - 1) / 2.0, 0) * 1.5
	world.add_child(cube)
	alive[i] = cube
	next_id += 1

func _initialize():
	var args = OS.get_cmdline_args()
	scene_name = args[args.size() - 2]
	n = int(args[args.size() - 1])
	side = int(ceil(sqrt(n)))
	OS.vsync_enabled = false
	OS.window_size = Vector2(320, 180)
	mesh.size = Vector3.ONE
	root.add_child(world)
	var camera = Camera.new()
	camera.fov = 60
	camera.far = 1000
	camera.translation.z = side * 1.5 + 2
	world.add_child(camera)
	var sun = DirectionalLight.new()
	sun.rotation_degrees = Vector3(-35, -25, 0)
	world.add_child(sun)
	alive.resize(n)
	for _i in n:
		spawn()

func _idle(_delta):
	# GDScript has no glFinish: reading the 320x180 frame back waits for the previous frame.
	var _image = root.get_texture().get_data()
	var now = OS.get_ticks_usec()
	if last:
		times.append(now - last)
	last = now
	if times.size() == 70:
		var t = times.slice(10, 69)
		t.sort()
		print('{"ms": %.3f}' % ((t[29] + t[30]) / 2000.0))
		quit()
	if scene_name == "churn":
		for _i in 200:
			alive[next_id % n].queue_free()
			spawn()
	return false

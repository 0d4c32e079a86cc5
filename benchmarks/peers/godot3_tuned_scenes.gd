# Godot 3 with one MultiMesh: static, flyby, spin, churn and swarm. A cube is no node, and is not culled by itself.
extends "godot3_scenes.gd"

class Cube:
	var cubes
	var index
	var place

	func _init(multimesh, i, position):
		cubes = multimesh
		index = i
		place = Transform(Basis(), position)
		cubes.set_instance_transform(index, place)

	func update(delta):
		place.basis = place.basis.rotated(Vector3.UP, PI / 2 * delta)
		cubes.set_instance_transform(index, place)

var cubes = MultiMesh.new()

func spawn():
	var i = next_id % n
	alive[i] = Cube.new(cubes, i, slot(i))
	next_id += 1

func build():
	cubes.transform_format = MultiMesh.TRANSFORM_3D
	cubes.mesh = mesh
	cubes.instance_count = n
	var node = MultiMeshInstance.new()
	node.multimesh = cubes
	world.add_child(node)
	.build()
	if scene_name == "swarm":
		for i in n:
			alive[i] = alive[i].place

func update(delta):
	if scene_name == "spin":
		for cube in alive:
			cube.update(delta)
	elif scene_name == "churn":
		for _i in 200:
			spawn()
	elif scene_name == "swarm":  # GDScript has no arithmetic on whole arrays, so this is one loop.
		var turn = Transform(Basis(Vector3.UP, PI / 120 * frame))
		for i in n:
			cubes.set_instance_transform(i, alive[i] * turn)

# The scene of benchmarks/network.py, with remote calls over ENet, which is not encrypted. All of it is on loopback.
extends SceneTree

const ENTITIES = 1000
const MOVING = 200
const WARM_UP = 60  # Updates.
const LOOPBACK = "127.0.0.1"

var form
var apis = []
var holder
var movers = []
var homes = []
var axes = []
var clients = 0
var updates = 0
var frames = 0


class Thing extends Spatial:
	puppet func pose(place, turn):
		transform = Transform(Basis(turn), place)

	puppet func poses(places, turns):
		for index in range(places.size()):
			get_child(index).transform = Transform(Basis(turns[index]), places[index])


func _initialize():
	var words = Array(OS.get_cmdline_args())
	var serves = words.has("server")
	words = words.slice(words.find("server" if serves else "clients") + 1, words.size() - 1)
	form = words[0]
	Engine.target_fps = 60
	if serves:
		clients = int(words[2])
		updates = int(words[3])
		var peer = enet()
		peer.server_relay = false
		peer.create_server(int(words[1]), clients)
		holder = scene(peer)
		movers = holder.get_children().slice(0, MOVING - 1)
		for mover in movers:
			homes.append(Vector3(rand_range(-100, 100), 0, rand_range(-100, 100)))
			axes.append(Vector3(randf() - 0.5, randf() - 0.5, randf() - 0.5).normalized())
		print("listening")
	else:
		for index in range(3, words.size()):
			var peer = enet()
			peer.create_client(LOOPBACK, int(words[2 if index == 3 else 1]), 0, 0, int(words[index]))
			scene(peer)


func enet():
	var peer = NetworkedMultiplayerENet.new()
	peer.set_bind_ip(LOOPBACK)
	return peer


func scene(peer):
	var api = MultiplayerAPI.new()
	var top = Node.new()
	root.add_child(top)
	api.set_root_node(top)
	api.network_peer = peer
	apis.append(api)
	var things = thing(api, top, "Things")
	for index in range(ENTITIES):
		thing(api, things, str(index))
	return things


func thing(api, parent, name):
	var node = Thing.new()
	node.name = name
	node.custom_multiplayer = api
	parent.add_child(node)
	return node


func _idle(_dt):
	for api in apis:
		api.poll()
	if holder == null or apis[0].get_network_connected_peers().size() < clients:
		return false
	frames += 1
	if form != "still":
		for index in range(MOVING):
			var angle = frames / 60.0 + index
			var place = homes[index] + 5 * Vector3(cos(angle), 0, sin(angle))
			movers[index].transform = Transform(Basis(axes[index], frames * PI / 120), place)
		if frames % 2 == 0:
			send()
	if frames == 2 * WARM_UP or frames == 2 * (WARM_UP + updates):
		print("mark")
	return false


func send():
	if form == "nodes":
		for mover in movers:
			mover.rpc_unreliable("pose", mover.translation, mover.rotation)
		return
	var places = PoolVector3Array()
	var turns = PoolVector3Array()
	for mover in movers:
		places.append(mover.translation)
		turns.append(mover.rotation)
	holder.rpc_unreliable("poses", places, turns)

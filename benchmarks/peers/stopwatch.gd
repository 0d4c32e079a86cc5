# protocol.py's Stopwatch, for Godot.
extends Reference

const FEW_FRAMES = 20
const SLOW_MS = 30

var frames = int(OS.get_environment("BENCHMARK_FRAMES")) if OS.get_environment("BENCHMARK_FRAMES") else 300
var warm
var steady
var times = []
var last = 0

func _init(warm_frames, is_steady):
	warm = warm_frames
	steady = is_steady

func median():
	times.sort()
	return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2

func tick(tree):
	# GDScript has no glFinish: reading the 320x180 frame back waits for the previous frame.
	var image = tree.root.get_texture().get_data()
	var now = OS.get_ticks_usec()
	if last and warm:
		warm -= 1
	elif last:
		times.append((now - last) / 1000.0)
	last = now
	var count = times.size()
	if count != frames and not (steady and count == FEW_FRAMES and median() > SLOW_MS):
		return
	var ms = median()
	print(to_json({"ms": ms, "p99": times[count - 1 - count / 100] if count >= 200 else null}))
	if OS.get_environment("BENCHMARK_PICTURE"):
		image.flip_y()
		image.save_png(OS.get_environment("BENCHMARK_PICTURE"))
	tree.quit()

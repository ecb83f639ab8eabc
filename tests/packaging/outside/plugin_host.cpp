// Unloads the plugin that it is given, and lives on for longer than Gyre's threads sleep.

#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <thread>

int main(int argc, char** argv) {
  void* const plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (plugin == nullptr) return 1;
  int answer = 0;
  // A thread's own destructors would keep the plugin loaded, so the caller ends first.
  std::thread([&] { answer = reinterpret_cast<int (*)()>(dlsym(plugin, "plugin_answer"))(); }).join();
  dlclose(plugin);
  std::this_thread::sleep_for(std::chrono::seconds(1));
  std::printf("%d\n", answer);
}

foreach(folder access http admin web)
  add_subdirectory(${folder})
endforeach()

<library path="twin_controller">
  <class name="twin_controller/TwinController" type="twin_controller::TwinController"
         base_class_type="controller_interface::ChainableControllerInterface">
    <description>
      Sits between a controller and the hardware, and adds the twin's torque or position offset.
    </description>
  </class>
</library>

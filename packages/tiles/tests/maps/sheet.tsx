<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="Sheet" tilewidth="8" tileheight="8" tilecount="4" columns="2">
 <image source="sheet.png" trans="ff00ff" width="16" height="16"/>
 <tile id="0" type="Rock">
  <properties>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="1">
  <objectgroup draworder="index" id="2">
   <object id="1" x="0" y="8">
    <polygon points="0,0 8,-8 8,0"/>
   </object>
  </objectgroup>
 </tile>
 <tile id="2" type="Coin">
  <animation>
   <frame tileid="2" duration="100"/>
   <frame tileid="3" duration="250"/>
  </animation>
 </tile>
</tileset>
